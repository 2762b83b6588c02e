"""Numbers of examples that follow `HYPOTHESIS_PROFILE`."""

from hypothesis import settings


def scaled(count, **others):
    """Settings for `count` examples under the default profile, and in proportion under any other."""
    usual = settings.get_profile("default").max_examples
    return settings(max_examples=max(1, count * settings().max_examples // usual), **others)
