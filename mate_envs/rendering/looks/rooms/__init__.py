"""The rooms of looks: floor, walls and furniture."""
