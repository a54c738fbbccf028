import assert from 'node:assert/strict';
import { HostList, isPublic } from '../../../src/runner/sandbox/host-list.ts';

describe('the list of hosts', () => {
  const list = new HostList(['API.example.com', '*.cdn.example:443', 'mirror.lan:8080', '[::1]:9000']);
  const listings = [
    ['api.example.com.', 443, 'public'],
    ['api.example.com.other.example', 443, 'unlisted'],
    ['sub.api.example.com', 443, 'unlisted'],
    ['a.b.cdn.example', 443, 'public'],
    ['a.cdn.example', 80, 'unlisted'],
    ['notcdn.example', 443, 'unlisted'],
    ['mirror.lan', 8080, 'exact'],
    ['mirror.lan', 7233, 'unlisted'],
    ['[::1]', 9000, 'exact'],
  ] as const;
  for (const [host, port, listing] of listings) {
    it(`has ${host}:${port} as ${listing}`, () => assert.equal(list.listing({ host, port }), listing));
  }

  it('tells public addresses from all others', () => {
    const closed = [
      '0.0.0.0',
      '10.1.2.3',
      '100.64.0.1',
      '127.8.8.8',
      '169.254.1.1',
      '172.31.0.1',
      '192.168.1.1',
    ];
    closed.push('224.0.0.1', '::', '::1', '::ffff:127.0.0.1', 'fd00::1', 'fe80::1', '2002:7f00:1::', 'junk');
    const open = ['203.0.113.7', '172.32.0.1', '2001:db8::1'];
    assert.deepEqual([...closed, ...open].filter(isPublic), open);
  });
});
