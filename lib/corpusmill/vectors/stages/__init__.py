"""The stages that count pairs and make vectors, and the distributed training that they share."""
