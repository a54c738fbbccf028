/** Makes a hand-made context the service's too, with itself as the only repository. */
export function withOnlyRepository<Context extends object>(context: Context) {
  const repositories = {
    of: () => context,
    ofTicket: async () => context,
    ofThread: (thread: string) => (thread.startsWith('github:') ? context : undefined),
    served: () => [{ key: 'github', forge: 'github', name: 'acme/docs', formerNames: [], state: 'served' }],
  };
  return Object.assign(context, { key: 'github', repositories });
}
