"""The choices for `committee.trainer`. Each is a module of that name.

A module's `build_learner(settings)` returns a `Learner`. If its members are not MLPs, it also defines their class,
usually a subclass of `ArrayEnsemble`, and names it `ENSEMBLE`. A model file then holds the module's name, and opening
the file imports the module. So such a module imports JAX, or any other heavy library, only where it trains.
"""
