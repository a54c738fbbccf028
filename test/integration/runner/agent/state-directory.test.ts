import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StateDirectory } from '../../../../src/runner/agent/state-directory.ts';
import { scriptedRigs } from '../scripted-rig.ts';

describe("an agent's state directory", () => {
  const open = scriptedRigs();
  let dir: string;
  let login: string;
  let state: StateDirectory;
  const read = (path: string) => fs.readFileSync(path, 'utf8');
  const inState = (file: string) => join(dir, 'state', file);

  beforeEach(() => {
    dir = fs.mkdtempSync(join(tmpdir(), 'steward-state-'));
    login = join(dir, 'login.json');
    fs.writeFileSync(login, '{"token":"first"}');
    fs.utimesSync(login, 1000, 1000);
    fs.mkdirSync(inState('.'));
    state = new StateDirectory(inState('.'));
  });
  afterEach(() => fs.rmSync(dir, { recursive: true }));

  it('is written without following links that the agent left', async () => {
    fs.symlinkSync(login, inState('settings.json'));
    fs.symlinkSync(dir, inState('config'));
    await state.write('settings.json', 'settings');
    await state.write('config/login.json', 'config');
    assert.equal(read(login), '{"token":"first"}');
    assert.deepEqual(
      [read(inState('settings.json')), read(inState('config/login.json'))],
      ['settings', 'config'],
    );
  });

  it('keeps only the sessions from turn to turn, and no link in their place', async () => {
    for (const file of ['sessions/one', 'plugins/planted.js']) await state.write(file, 'earlier');
    fs.symlinkSync(dir, inState('sessions.db'));
    await state.furnish({ files: { 'settings.json': '' }, links: { 'AGENTS.md': login }, kept: /^sessions/ });
    assert.deepEqual(fs.readdirSync(inState('.')), ['AGENTS.md', 'sessions', 'settings.json']);
    assert.equal(read(inState('sessions/one')), 'earlier');
    assert.equal(fs.readlinkSync(inState('AGENTS.md')), login);
  });

  it('holds the login during a turn, and gives back what the agent refreshed', async () => {
    const { begin } = await open({ as: { use: 'codex', login } });
    const { turn, result } = await begin();
    assert.equal((await turn.sh('cat $CODEX_HOME/auth.json')).output, '{"token":"first"}');
    await turn.sh(`echo '{"token":"second"}' > $CODEX_HOME/auth.json`);
    turn.crash();
    await result;
    assert.equal(read(login), '{"token":"second"}\n');
    assert.equal(fs.existsSync(join(turn.env.CODEX_HOME, 'auth.json')), false);
  });

  it("tells Codex to wait for Steward's slow tools", async () => {
    const { begin } = await open({ as: { use: 'codex', login } });
    const { turn, result } = await begin();
    const config = read(join(turn.env.CODEX_HOME, 'config.toml'));
    turn.end();
    await result;
    assert.ok(config.includes(`mcp_servers.steward.url = "${turn.mcp.url}"`));
    assert.match(config, /mcp_servers\.steward\.tool_timeout_sec = 86400/);
  });

  it("holds one provider's entry alone, and takes back no other", async () => {
    fs.writeFileSync(login, '{"openai":"first","anthropic":"private"}');
    fs.utimesSync(login, 1000, 1000);
    await state.lendLogin(login, 'auth.json', 'openai');
    assert.equal(read(inState('auth.json')), '{"openai":"first"}');
    fs.writeFileSync(inState('auth.json'), '{"openai":"second","anthropic":"changed"}');
    await state.returnLogin(login, 'auth.json', 'openai');
    assert.deepEqual(JSON.parse(read(login)), { openai: 'second', anthropic: 'private' });
  });

  it('keeps tokens that were refreshed before a crash of the service', async () => {
    fs.writeFileSync(inState('auth.json'), '{"token":"second"}');
    await state.furnish({ files: {}, kept: /^sessions$/, loginFile: 'auth.json' }, login);
    assert.deepEqual([read(login), read(inState('auth.json'))], Array(2).fill('{"token":"second"}'));
  });

  it('takes back no link, no half-written file and no older tokens', async () => {
    fs.writeFileSync(join(dir, 'other.json'), '{"secret":true}');
    fs.symlinkSync(join(dir, 'other.json'), inState('auth.json'));
    await state.returnLogin(login, 'auth.json');
    fs.writeFileSync(inState('auth.json'), '{"tok');
    await state.returnLogin(login, 'auth.json');
    assert.equal(read(login), '{"token":"first"}');

    await state.lendLogin(login, 'auth.json');
    fs.writeFileSync(login, '{"token":"newer"}');
    await state.returnLogin(login, 'auth.json');
    assert.equal(read(login), '{"token":"newer"}');
  });
});
