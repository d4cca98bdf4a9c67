"""Running the models over posts and interviews, for the workflows, the console and Ray."""
