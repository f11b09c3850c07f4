"""The models that studies deliver: how they are trained, stored and exported. Only training needs JAX."""
