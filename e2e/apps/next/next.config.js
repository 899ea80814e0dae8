// Otherwise the server writes a file into the app.
export default { agentRules: false, experimental: { agentUpgrade: false } };
