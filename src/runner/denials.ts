import type { OnDenied } from './sandbox/sandbox.ts';

const MAX_NOTED_HOSTS = 20;

/** Names each denied host once. An HTTPS client hides the proxy's reason, and shows a bare 403. */
export function noteDenials(note: (text: string) => void): OnDenied {
  const noted = new Set<string>();
  return (host, what) => {
    if (noted.has(host) || noted.size >= MAX_NOTED_HOSTS) return;
    noted.add(host);
    const denied =
      what === 'write' ? `a write to ${host}, since registries are read-only` : `a connection to ${host}`;
    note(`The sandbox denied ${denied}. If the work needs it, add it to agent.hosts.`);
  };
}
