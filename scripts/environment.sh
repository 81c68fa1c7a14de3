# Sourced by the other scripts. `use_environment NAME [EXTRAS]` activates .venv/NAME, with this
# checkout installed in it. The environment is made anew when pyproject.toml has changed.

cd "$(dirname "$0")/.."

use_environment() {
    folder="$PWD/.venv/$1"
    if ! cmp -s pyproject.toml "$folder/pyproject.toml"; then
        echo "Setting up .venv/$1, which takes a minute or two" >&2
        "${PYTHON:-python3}" -m venv --clear "$folder"
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".${2:+[$2]}"
        cp pyproject.toml "$folder"
    fi
    PATH="$folder/bin:$PATH"
}
