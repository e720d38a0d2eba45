"""Head and controller poses become the action of one robot. It is the same for every client."""
