"""What a wall is made of: springs, or a shell of rubber."""
