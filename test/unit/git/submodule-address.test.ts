import assert from 'node:assert/strict';
import { submoduleSource } from '../../../src/git/submodule-address.ts';
import { isPublic } from '../../../src/runner/sandbox/host-list.ts';

// Nothing here is fetched or looked up: these are only judged.
const remote = {
  url: 'https://git.example.test/gitea/acme/docs.git',
  username: 'steward',
  token: 'the-token',
};
const names = {
  'open.test': ['203.0.113.7', '2001:db8::7'],
  'inside.test': ['10.0.0.7'],
  'both.test': ['203.0.113.7', '192.168.0.7'],
  'git.example.test': ['10.0.0.1'],
};
const resolve = async (host: string) => names[host] ?? Promise.reject(new Error('ENOTFOUND'));
const source = (written: string, parent = remote.url) =>
  submoduleSource(written, parent, remote, { isPublic, resolve });

describe("a submodule's address", () => {
  it("on the forge is fetched without the token, unless it is the repository's own", async () => {
    for (const written of [
      '../lib.git',
      '../../acme/lib',
      'git@git.example.test:acme/lib.git',
      'ssh://git@git.example.test:2222/acme/lib/',
      'https://someone:their-password@git.example.test/gitea/acme/lib',
    ]) {
      const { url, settings } = await source(written);
      assert.deepEqual(
        [url, settings['http.extraHeader']],
        [remote.url.replace('docs', 'lib'), undefined],
        written,
      );
    }
    assert.match((await source('./')).settings['http.extraHeader'], /^Authorization: Basic/);
  });

  it('elsewhere is fetched over https, from the very addresses that were judged', async () => {
    const settings = {
      'http.followRedirects': 'false',
      'http.curloptResolve': 'open.test:443:203.0.113.7,[2001:db8::7]',
    };
    const expected = { url: 'https://open.test/x/y.git', isAtForge: false, settings };
    for (const written of [
      'git://open.test/x/y.git',
      'git@open.test:x/y.git',
      'http://u:p@open.test/x/y.git?a',
    ])
      assert.deepEqual(await source(written), expected);
    assert.deepEqual(await source('../y.git', 'https://open.test/x/z.git'), expected);
  });

  for (const [reason, addresses] of Object.entries({
    'no web, ssh or git address': [
      '/srv/git/x',
      'file:///srv/git/x',
      'ext::sh -c id',
      '--upload-pack=id',
      '',
    ],
    'not on the open internet': [
      ...[
        'https://inside.test/x',
        'git@both.test:x',
        'https://127.0.0.1/x',
        'https://[::1]/x',
        'https://0x7f.1/x',
      ],
      ...['https://git.example.test:8443/gitea/acme/lib', '../../api/v1/admin/users', '../../../other/app'],
    ],
    'not found': ['https://nowhere.test/x'],
  })) {
    it(`is refused as ${reason}`, async () => {
      for (const written of addresses)
        assert.match(String(await source(written)), new RegExp(reason), written);
    });
  }
});
