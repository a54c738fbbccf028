import { PatternRouter } from 'hono/router/pattern-router';
import { schemaViolation } from '../openapi/validation.ts';
import { appRoutes } from '../routes/apps.ts';
import { graphql } from '../routes/graphql.ts';
import { routes } from '../routes/index.ts';
import type { World } from '../state/world.ts';
import { errorAnswer, Refusal, type Answer } from './answer.ts';
import { Call, type Incoming, type Routes } from './call.ts';

const router = new PatternRouter<[operation: string, handle: Routes[string]]>();

function parameterPattern(name: string) {
  if (/_(id|number)$/.test(name)) return `:${name}{[0-9]+}`;
  return ['ref', 'branch', 'path', 'basehead'].includes(name) ? `:${name}{.+}` : `:${name}`;
}

for (const [operation, handle] of Object.entries({ ...routes, 'POST /graphql': graphql })) {
  const [method, path] = operation.split(' ');
  const byId = path.replace('/repos/{owner}/{repo}', '/repositories/{repository_id}');
  for (const form of new Set([path, byId])) {
    const pattern = form.replace(/\{(\w+)\}/g, (_, name) => parameterPattern(name));
    router.add(method, pattern, [operation, handle]);
  }
}

/** GitHub's API when nothing is going wrong. */
export class Api {
  /** The stand-in's own faults: answers that break GitHub's schemas, and errors thrown. */
  readonly defects = new Set<string>();
  readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  answer(incoming: Incoming): Answer {
    const [[match]] = router.match(incoming.method, incoming.url.pathname);
    if (!match) return errorAnswer(404, 'Not Found');
    const [[operation, handle], encoded] = match;
    const answer = this.#attempt(operation, () => {
      if (incoming.method !== 'GET' && !incoming.viewer) return errorAnswer(401, 'Requires authentication');
      if (incoming.proof === 'appKey' && !(operation in appRoutes))
        return errorAnswer(401, 'Bad credentials');
      const params = Object.entries(encoded).map(([name, value]) => [name, decodeURIComponent(`${value}`)]);
      return handle(new Call(this.world, incoming, Object.fromEntries(params)));
    });
    const violation = handle === graphql ? undefined : schemaViolation(operation, answer);
    if (violation) this.defects.add(violation);
    return answer;
  }

  #attempt(operation: string, handle: () => Answer): Answer {
    try {
      return handle();
    } catch (error) {
      if (error instanceof Refusal) return error.answer;
      if (error instanceof URIError) return errorAnswer(400, 'Bad Request');
      this.defects.add(`${operation} threw ${error instanceof Error ? error.stack : error}`);
      return errorAnswer(500, 'Server Error');
    }
  }
}
