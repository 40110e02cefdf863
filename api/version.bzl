"""The version of the command, the libraries and the package."""

VERSION = "0.2.0"
