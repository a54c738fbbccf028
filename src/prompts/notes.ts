import type { BranchSpec } from '../domain/change.ts';
import type { Note } from '../domain/note.ts';
import type { Ticket } from '../domain/ticket.ts';
import { literal, output, paragraphs, quoted } from './markup.ts';

const limit = 20_000;

export const remoteBranch = (name: string): string => literal(`origin/${name}`);

/** What the host has to tell the worker, and what the worker should do about it. */
export function noteText(note: Note, { line, pulls }: Ticket): string {
  switch (note.kind) {
    case 'start':
      return 'This ticket is new. Do what its mandate asks.';
    case 'extended':
      if (note.isFiring)
        return `The schedule has fired again. Do what its mandate asks afresh, on the same branch, against today's ${remoteBranch(line.base)}: merge that first if the work depends on it. If you change anything, give a title and body that cover the whole pull request.`;
      return 'A person has extended the mandate. The one above replaces the earlier one: do what it adds, on the same branch.';
    case 'interrupted':
      return 'Your last turn was interrupted before it ended.';
    case 'overLimit':
      return (
        `Your last turn was cut off, because it passed its limit of ${note.allowed} (${note.limit}). ` +
        (note.limit === 'disk'
          ? 'Before anything else, delete what you do not need from your clone, $HOME and $TMPDIR: the turn ends again if they grow.'
          : 'Run less at a time, and run heavy commands with `job_start`, where passing a limit ends only the job.')
      );
    case 'cutShort':
      return 'Your last turn was cancelled so that you could read a new message, and any command that it was running was killed. Read the message, then carry on from where you were. Report again, even if you had.';
    case 'reportMissing':
      return 'Your last turn ended without a report, so nobody knows where the work stands. Finish what is left, if anything is, and call `report` with a state other than `progress`.';
    case 'planMissing':
      return 'Nothing was pushed, because this ticket needs an approved plan first. Keep your commits, and report `plan` with what you mean to deliver. If that plan is posted already, report `waiting`.';
    case 'planApproved':
      return paragraphs(
        `${literal(note.by)} has approved the plan above. Carry it out, and report \`ready\`.`,
        note.text === '' ? '' : `They added:\n${quoted(note.text, limit)}`,
      );
    case 'retry':
      return paragraphs(
        `${literal(note.by)} asked for a retry. What was in the way may be gone, so look at where the work stands and try again. Jobs from before are no longer running.`,
        note.text.trim() === '' ? '' : `They added:\n${quoted(note.text, limit)}`,
      );
    case 'policy':
      return paragraphs(
        "The team's policy changed in a way that bears on this ticket:",
        output(note.changes.join('\n'), limit),
        'The ticket is not stopped, and delivery obeys the new limits. Adjust the work if it needs it. If it is no longer clear that the work is wanted, ask.',
      );
    case 'newBranch':
      if (line.fork)
        return `The fork has moved on, and you are now on a new branch, ${literal(line.branch)}, cut from its head as it stood at the newest request. Your earlier commits are on ${literal(note.previous)}, if the clone still has that branch. Uncommitted work was put in the git stash.`;
      return `The earlier work is over, and you are now on a new branch, ${literal(line.branch)}, cut from today's ${remoteBranch(line.base)}. New commits go into a new pull request. If the clone still has the branch ${literal(note.previous)}, cherry-pick from it only what is wanted and not in the base.${finalHead(pulls, note.previous)} Uncommitted work was put in the git stash.`;
    case 'undelivered':
      return `Your \`ready\` was not delivered: ${undelivered(note.because, line)} Then report \`ready\` again, with a summary, title and body that cover the undelivered work too.`;
    case 'breach':
      return paragraphs(
        'Nothing was pushed, because the change is outside your limits:',
        output(note.breaches.join('\n'), limit),
        'Every commit is checked, so a later commit that undoes it does not help. Rewrite your unpushed commits, then report `ready` again. If the work cannot be done within the limits, report `blocked` and say why.',
      );
    case 'unfit':
      return paragraphs(
        'Nothing was pushed, because the change is not fit for it:',
        output(note.faults.join('\n'), limit),
        'Mend that, and report `ready` again.',
      );
    case 'checkFailed':
      return paragraphs(
        `Nothing was pushed, because the check ${literal(note.command)} failed on a clean checkout of your commit:`,
        output(note.output, limit),
        note.withBase
          ? `The remote needs ${remoteBranch(line.base)} merged, so the check ran on that merge. Merge it first.`
          : '',
        'Mend the cause, commit, and report `ready` again. If it passes in your directory, look for a file that you did not commit. If it fails without your change too, report `blocked` and say so.',
      );
    case 'jobEnded':
      return paragraphs(
        `Job ${literal(note.job)} (${literal(note.command)}) has ended, and it ${note.result.passed ? 'succeeded' : 'failed'}:`,
        output(note.result.output, limit),
      );
    case 'jobsKilled':
      return note.because === 'overdue'
        ? 'The jobs that you were waiting for were killed, because one ran past its time limit. Find out why it hung, or run less at a time.'
        : 'Your jobs were killed by a restart. Start again those that you still need.';
  }
}

function undelivered(because: Extract<Note, { kind: 'undelivered' }>['because'], line: BranchSpec): string {
  switch (because) {
    case 'unread':
      return "a person's message arrived first. Deal with it.";
    case 'diverged':
      return `the remote's branch has commits that yours lacks. Merge ${remoteBranch(line.branch)}, keeping every commit on it, and verify the result. If you rewrote pushed commits, reset to that branch instead and say why they stay: the host replaces them only when a person asks, and only while all of them are Steward's.`;
    case 'rewritten':
      return `a person has removed commits from the remote that yours was built on. Look at what your branch has beyond the remote's now, and verify it.`;
    case 'behind':
      return `the base has changed a workflow file, so the remote takes the push only with ${remoteBranch(line.base)} merged. Merge it, and resolve the conflicts.`;
    case 'lost':
      return 'the host lost the commit. Look at the git log, and do again whatever is missing.';
    case 'closed':
      return 'the pull request was merged or closed first. Bring over to the present branch what is still wanted.';
  }
}

/** The clone's copy of that branch is from before whatever people last did to it. */
function finalHead(pulls: Ticket['pulls'], branch: string): string {
  const head = pulls.findLast((pull) => pull.branch === branch && !pull.fork)?.head;
  if (head === undefined) return '';
  return ` Its pull request ended at ${literal(head)}. What was pushed earlier and is not in that commit was removed by a person, and stays away.`;
}
