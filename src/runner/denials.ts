const MAX_NOTED_HOSTS = 20;

/** Names each denied host once. An HTTPS client hides the proxy's reason, and shows a bare 403. */
export function noteDenials(note: (text: string) => void): (host: string) => void {
  const noted = new Set<string>();
  return (host) => {
    if (noted.has(host) || noted.size >= MAX_NOTED_HOSTS) return;
    noted.add(host);
    note(`The sandbox denied a connection to ${host}. If the work needs it, add it to agent.hosts.`);
  };
}
