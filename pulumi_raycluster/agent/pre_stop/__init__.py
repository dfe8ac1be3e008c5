"""The Ray container's preStop hook. It runs as a script, so it imports the other files by their names in the pod."""
