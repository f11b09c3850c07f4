"""What a surrogate says about the function that it stands for."""
