import type { LanguageModel, ModelMessage } from 'ai';
import type { ModelEndpoint, ModelGrant } from '../gateway/index.ts';

export type DirectEndpoint = ModelEndpoint & { readonly model: string };

/** A model of the SDK that reaches only the gateway. Given a name in its place, the SDK would call Vercel's. */
export interface DirectModel {
  readonly model: Exclude<LanguageModel, string>;
  readonly providerOptions?: ModelMessage['providerOptions'];
  /** What each tool says of strict schemas, where saying nothing would turn them on. */
  readonly strict?: false;
}

export type ModelFactory = (grant: ModelGrant) => DirectModel;

/** Loads the one provider package that the endpoint's format needs. */
export async function loadModel({ format, provider, model: name }: DirectEndpoint): Promise<ModelFactory> {
  // With either left out, a package would look in the environment.
  const access = ({ baseUrl, token }: ModelGrant): { baseURL: string; apiKey: string } => ({
    baseURL: baseUrl,
    apiKey: token,
  });
  switch (format) {
    case 'anthropic': {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      const providerOptions = { anthropic: { toolStreaming: false } };
      return (grant) => ({ model: createAnthropic(access(grant))(name), providerOptions });
    }
    case 'responses': {
      const { createOpenAI } = await import('@ai-sdk/openai');
      // Otherwise later requests would only refer to earlier answers, which not every account may store.
      const providerOptions = { openai: { store: false } };
      return (grant) => ({
        model: createOpenAI(access(grant)).responses(name),
        providerOptions,
        strict: false,
      });
    }
    case 'google': {
      const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
      return (grant) => ({ model: createGoogleGenerativeAI(access(grant))(name) });
    }
    case 'chat': {
      const { chatModel } = await import('./chat-model.ts');
      return (grant) => ({ model: chatModel(provider, name, access(grant)) });
    }
  }
}
