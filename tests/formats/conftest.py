import pytest


@pytest.fixture
def files(tmp_path):
    """Write {path: text or bytes} in a new folder, byte for byte, and give the folder."""

    def write(contents, folder="corpus"):
        for name, content in contents.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / folder

    return write
