"""The HTTP contract as types, shared by the services and the client."""
