import pytest


@pytest.fixture(params=["sqlite"])
def storage(request, tmp_path):
    """The options that put an assistant's conversations where other processes can share them."""
    return {"data": tmp_path / "data"}
