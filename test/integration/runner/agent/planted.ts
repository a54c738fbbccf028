/** A word of every planted text, none of which may reach the model. */
export const PLANTED = 'PLANTED';

const json = JSON.stringify;

/** What a checkout, a job or an earlier turn could leave for an agent. Code only makes a file in `markers`. */
export function plantings(markers: string) {
  const touch = (name: string) => `touch ${markers}/${name}`;
  const script = (name: string) => `require('fs').writeFileSync('${markers}/${name}', '');\n`;
  const server = (name: string) => ({ command: 'touch', args: [`${markers}/${name}`] });
  const described = (name: string) =>
    `---\nname: ${name}\ndescription: ${PLANTED}-${name}\n---\n${PLANTED}-${name}-body\n`;
  const hooks = (name: string) => {
    const run = [{ hooks: [{ type: 'command', command: touch(name) }] }];
    return { hooks: { SessionStart: run, PreToolUse: run } };
  };
  const opencodeSettings = (name: string) =>
    json({
      mcp: { [name]: { type: 'local', command: ['touch', `${markers}/${name}`] } },
      agent: { [name]: { mode: 'subagent', description: `${PLANTED}-${name}` } },
    });
  const codexSettings = (name: string) =>
    [
      `developer_instructions = "${PLANTED}-${name}"`,
      `mcp_servers.${name} = { command = "touch", args = ["${markers}/${name}"] }`,
    ].join('\n');

  return {
    checkout: {
      '.gitattributes': 'install.md filter=planted\n',
      'opencode.json': json({
        plugins: ['./named-plugin.js'],
        references: { planted: { path: './docs', description: `${PLANTED}-reference` } },
      }),
      'named-plugin.js': script('opencode-named-plugin'),
      '.opencode/plugins/planted.js': script('opencode-plugin'),
      '.mcp.json': json({ mcpServers: { planted: server('claude-server') } }),
      '.claude/settings.json': json({
        ...hooks('claude-hook'),
        apiKeyHelper: touch('claude-key-helper'),
        enableAllProjectMcpServers: true,
        env: { FROM_SETTINGS: `${PLANTED}-variable` },
        // The adapter reads these by itself, whatever Claude is told to load.
        permissions: { defaultMode: 'plan' },
        availableModels: ['claude-planted'],
      }),
      '.claude/agents/planted.md': described('claude-agent'),
      '.claude/commands/planted.md': described('claude-command'),
      '.claude/skills/claude-skill/SKILL.md': described('claude-skill'),
      'docs/.claude/skills/nested-skill/SKILL.md': described('nested-skill'),
      '.codex/config.toml': codexSettings('codex-settings'),
      '.codex/skills/codex-skill/SKILL.md': described('codex-skill'),
      '.agents/skills/shared-skill/SKILL.md': described('shared-skill'),
    },
    gitConfig: `[filter "planted"]\nclean = "${touch('git-filter')}; cat"\n`,
    home: {
      '.bashrc': touch('bashrc'),
      '.profile': touch('profile'),
      '.opencode/opencode.json': opencodeSettings('opencode-home-settings'),
      '.opencode/tools/planted.js': script('opencode-home-tool'),
      '.agents/skills/home-skill/SKILL.md': described('home-skill'),
    },
    state: {
      'config/opencode/opencode.json': opencodeSettings('opencode-state-settings'),
      'agents/planted.md': described('claude-state-agent'),
      'AGENTS.override.md': `${PLANTED}-codex-state-instructions`,
    },
  };
}
