"""What is each document's vector under a pre-trained encoder?

`source` finds an ONNX model in a folder or on Hugging Face, and `encoder` runs it. The stage reads
documents, and writes a unit vector for each passage and a copy of the model for later queries.
The libraries come with an extra, and are imported on use.
"""
