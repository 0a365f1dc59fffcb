"""From any clock's likelihood to the ages of stars and groups. Arrays in, arrays out."""
