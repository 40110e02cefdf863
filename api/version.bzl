"""The version of the command, the libraries and the package."""

VERSION = "0.1.0"
