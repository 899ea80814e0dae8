// The plugin that opencode-gateway loads into its servers, after the browser's. It
// defines the gateway's agents, so a server in which it did not load is refused.
// Version 1 of OpenCode calls server, and version 2 calls setup.

import { server } from "./one.js";
import { setup } from "./two.js";

export default { id: "opencode-gateway", server, setup };
