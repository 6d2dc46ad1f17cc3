"""The innermost update, once for each kind of device. `contract` says what all of them compute."""
