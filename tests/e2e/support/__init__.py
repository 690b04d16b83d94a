"""What the end-to-end tests are written with."""

import pytest

pytest.register_assert_rewrite("support.lake")
