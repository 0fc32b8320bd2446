"""What Tilewright raises."""

from collections.abc import Collection
from numbers import Integral

from ._native import ErrorKind


class Error(Exception):
    """The base of the others. By itself, it is a bug in Tilewright."""


class InvalidModelError(Error, ValueError):
    """The file is damaged, or breaks ONNX's rules."""


class InvalidInputError(Error, ValueError):
    """An argument or an input tensor is not what was expected."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but beyond Tilewright or beyond this device."""


class NoDeviceError(Error, RuntimeError):
    """No device could be opened, or this process is a fork. The message gives the remedy."""


class OutOfMemoryError(Error, RuntimeError):
    """The device has too little memory for this run. The session is still usable."""


class DeviceLostError(Error, RuntimeError):
    """The driver has reset the device."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class CancelledError(Error, RuntimeError):
    """`RunOptions.terminate` was set."""


class FallbackWarning(RuntimeWarning):
    """After `install`, a session leaves some of its model to ONNX Runtime on the CPU."""


BY_KIND: dict[ErrorKind, type[Error]] = {
    ErrorKind.invalid_model: InvalidModelError,
    ErrorKind.invalid_input: InvalidInputError,
    ErrorKind.unsupported: UnsupportedError,
    ErrorKind.no_device: NoDeviceError,
    ErrorKind.out_of_memory: OutOfMemoryError,
    ErrorKind.device_lost: DeviceLostError,
    ErrorKind.io: FileError,
    ErrorKind.cancelled: CancelledError,
    ErrorKind.internal: Error,
}


def require_among(choices: Collection[str], word: str, what: str) -> None:
    if word not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise InvalidInputError(f'there is no {what} "{word}"; the choices are {listed}')


def require_count(number: object, subject: str) -> None:
    if not isinstance(number, Integral) or not 0 <= int(number) < 2**63:
        raise InvalidInputError(f"{subject} must be a whole number from 0, but is {number!r}")
