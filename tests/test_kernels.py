from hornbeam.runtime import kernel_cache, kernels


def test_integers_wrap_in_kernels_and_their_helpers(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_folder", lambda module: tmp_path)

    def overflows(number):
        return (number & (2**62 - 1)) * 3 < 0

    helper = kernels.inline(overflows)
    for compiled in (kernels.kernel(overflows), kernels.kernel(lambda number: helper(number))):
        assert [compiled(2**62 - 1), compiled(1)] == [True, False]
