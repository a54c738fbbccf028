import type { Gateway } from '../gateway/index.ts';
import { type DirectEndpoint, loadModel } from './direct-model.ts';
import { type Router, supervised, withGrant } from './router.ts';

export interface DirectRouterOptions {
  readonly gateway: Gateway;
  readonly endpoint: DirectEndpoint;
  readonly redact: (text: string) => string;
}

/** A router that calls its model itself. The SDK is loaded here, so no other command pays for it and no Eval waits. */
export async function createDirectRouter(options: DirectRouterOptions): Promise<Router> {
  const { endpoint, redact } = options;
  const [{ converse }, modelFor] = await Promise.all([
    import('./direct-conversation.ts'),
    loadModel(endpoint),
  ]);
  return supervised(
    {
      kind: 'direct',
      async judge(request, signal) {
        await withGrant(options, request.meter, (grant) =>
          converse({ ...modelFor(grant), grant, request, redact, signal }),
        );
        return {};
      },
      close: () => Promise.resolve(),
    },
    redact,
  );
}
