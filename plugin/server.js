// The OpenCode plugin. It registers the MCP server and the skill, keeps permission
// rules in force, and closes a deleted conversation's tabs.
// Version 1 of OpenCode calls server, and version 2 calls setup.

import { server } from "./v1.js";
import { setup } from "./v2.js";

export default { id: "opencode-browser-mcp", server, setup };
