"""What an exported dataset holds, read without the library that it was written for."""
