"""The formats that users write or store, and the protocols between the layers."""
