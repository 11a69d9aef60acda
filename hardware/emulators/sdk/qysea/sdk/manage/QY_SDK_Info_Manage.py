"""The SDK's version."""

from typing import Any

from ...line import enter


class QYSDKInfoManage:
    def get_sdk_info(self) -> dict[str, Any]:
        enter("get_sdk_info")
        return {"status": "ok", "status_code": "", "text": "uwsim's stand-in for the QYSEA SDK"}
