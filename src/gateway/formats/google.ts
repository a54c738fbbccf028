import { countOf, fieldsOf, isObject, itemsOf, type JsonObject, textOf } from '../json.ts';
import type { BilledUsage } from '../prices.ts';
import { bytesWritten, type Format, splitInput } from './format.ts';

export const google: Format = {
  path: /^\/models\/(?<model>[\w.-]+):(generateContent|streamGenerateContent)$/,
  conversation: ['systemInstruction', 'system_instruction', 'contents'],
  keyHeaders: (key) => ({ 'x-goog-api-key': key }),
  tools: ({ tools }) => itemsOf(tools),
  isAgentsTool: (tool) => Object.keys(tool).every((kind) => /^function_?declarations$/i.test(kind)),

  read({ candidates, usageMetadata, promptFeedback, error }) {
    const answers = itemsOf(candidates).map(fieldsOf);
    const isBlocked = fieldsOf(promptFeedback).blockReason !== undefined;
    return {
      usage: isObject(usageMetadata) ? usageOf(usageMetadata) : undefined,
      written: bytesWritten(answers.map(({ content }) => content)),
      isLast: isBlocked || answers.some(({ finishReason }) => textOf(finishReason)),
      error,
    };
  },
};

function usageOf(usage: JsonObject): BilledUsage {
  return {
    ...splitInput(countOf(usage.promptTokenCount), countOf(usage.cachedContentTokenCount), 0),
    output: countOf(usage.candidatesTokenCount) + countOf(usage.thoughtsTokenCount),
  };
}
