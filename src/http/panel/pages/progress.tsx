import type { FC } from 'hono/jsx';
import type { ChecklistItem } from '../../../domain/status/progress.ts';
import { type StatusFacts, workersWords } from '../../../domain/status/words.ts';
import { Meter, Section } from '../parts/blocks.tsx';
import { Written } from '../parts/text.tsx';

const marks: Record<ChecklistItem['state'], { sign: string; label: string }> = {
  done: { sign: '✓', label: 'Done' },
  doing: { sign: '▸', label: 'Under way' },
  pending: { sign: '○', label: 'To do' },
};

/** How far a ticket has come: what its status comment says, with every step. */
export const Progress: FC<{ facts: StatusFacts }> = ({ facts }) => {
  const { checklist, note } = workersWords(facts);
  if (checklist.length === 0 && !note && !facts.place) return null;
  const done = checklist.filter(({ state }) => state === 'done').length;
  const meter = checklist.length > 0 && (
    <Meter value={done} max={checklist.length}>
      {done} of {checklist.length} done
    </Meter>
  );
  return (
    <Section title="Progress" aside={meter}>
      <div class="card padded progress">
        {facts.place && <p>Place in its repository's queue: {facts.place}</p>}
        {checklist.length > 0 && (
          <ol>
            {checklist.map(({ text, state }) => (
              <li data-state={state}>
                <span role="img" aria-label={marks[state].label}>
                  {marks[state].sign}
                </span>
                <bdi>{text}</bdi>
              </li>
            ))}
          </ol>
        )}
        {note && <Written text={`Latest: ${note}`} />}
      </div>
    </Section>
  );
};
