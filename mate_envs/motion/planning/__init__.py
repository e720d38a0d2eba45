"""FloorPath planning on the floor, for one robot and for a load with its team."""
