"""Fourier transforms against NumPy, at lengths that take each way of computing one."""

import numpy as np
import pytest
from cases import check, normal, parse

pytestmark = pytest.mark.costly


def as_parts(spectrum):
    return np.stack([spectrum.real, spectrum.imag], -1).astype("f4")


def as_complex(parts):
    return parts.astype("f8") @ np.array([1, 1j])[: parts.shape[-1]]


@pytest.mark.parametrize(
    ("length", "parts"),
    [
        pytest.param(400, 1, id="three_radices"),
        pytest.param(7 * 11 * 13, 2, id="odd_primes"),
        pytest.param(2 * 17, 2, id="product"),
        pytest.param(96 * 100, 1, id="split"),
        pytest.param(37 * 48, 2, id="split_with_a_product"),
        pytest.param(2053, 2, id="chirp"),
    ],
)
def test_transform(backend, length, parts):
    onesided = int(parts == 1)
    model = parse(
        f"(float[3,{length},{parts}] x) => (float[3,K,2] y) {{ y = DFT<onesided = {onesided}>(x) }}"
    )

    def expected(x):
        return [as_parts(np.fft.fft(as_complex(x))[:, : length // 2 + 1 if onesided else length])]

    x = normal(3, length, parts) / np.float32(length**0.5)
    check(model, [[x]], "--backend", backend, expected=expected)


def test_padded_inverse_along_a_middle_axis(backend):
    model = parse(
        """(float[B,50,C,2] x) => (float[B,64,C,2] y) <int64 length = {64}, int64 axis = {1}> {
          y = DFT<inverse = 1>(x, length, axis) }"""
    )

    def expected(x):
        return [as_parts(np.fft.ifft(as_complex(x), 64, axis=1))]

    runs = [[normal(2, 50, 3, 2)], [normal(3, 50, 21, 2)]]
    assert check(model, runs, "--backend", backend, expected=expected)["programs"] == 1


def test_spectrogram_of_any_length(backend):
    model = parse(
        """(float[1,N,1] x, float[120] window) => (float[1,F,61,2] y) <int64 hop = {50}> {
          y = STFT(x, hop, window) }"""
    )

    def expected(x, window):
        frames = np.lib.stride_tricks.sliding_window_view(x[..., 0], 120, axis=1)[:, ::50]
        return [as_parts(np.fft.rfft(frames.astype("f8") * window))]

    runs = [[normal(1, samples, 1), np.hanning(120).astype("f4") / 8] for samples in (300, 2001)]
    assert check(model, runs, "--backend", backend, expected=expected)["programs"] == 1
