"""The stages that build the index: `index` and `idf`, and on request `norms` and `anchors`."""
