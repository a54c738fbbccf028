export const agentKinds = ['opencode', 'claude', 'codex', 'custom'] as const;
