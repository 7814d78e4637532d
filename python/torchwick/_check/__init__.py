"""`torchwick check`: finds what keeps a project or a file from building lean."""
