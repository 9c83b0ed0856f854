"""What the model is asked, how its values are checked, and what the assistant says itself."""
