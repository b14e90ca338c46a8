"""Builds faults into an installation's processes, so that the product needs no switch for them."""


def rigged(*rigs):
    """A stack's `env` that applies these functions of `rigs` in each of its Django processes."""
    return {"DJANGO_SETTINGS_MODULE": f"{__name__}.settings", "EAGLE_TEST_RIGS": " ".join(rigs)}
