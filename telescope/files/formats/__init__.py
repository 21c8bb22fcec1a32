"""From the bytes of a file to the values of its rows, a module for each family of formats."""
