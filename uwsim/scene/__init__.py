"""What a scene is made of: meshes, objects and places."""
