import { EVENT, FIELDS, HEARTBEAT_INTERVAL_MS } from "@tooltrail/record";
import { type Attributes, ProtoWriter } from "@tooltrail/record/otlp-writer";
import { monotonicMs } from "../clock.ts";
import { randomHex } from "../context.ts";
import { outsideAnyTrace } from "../outlets/host-context.ts";
import { type CallRecord, type Note, type RecordStore, SEVERITY, type SpanRecord } from "../records.ts";
import { clearInterval, setInterval } from "../timers.ts";
import { safely } from "../warn.ts";
import type { Destination } from "./destination.ts";
import {
  encodeCallEnd,
  encodeCallStart,
  encodeNote,
  encodeSpanEnd,
  encodeSpanStart,
  interruptedNumbering,
  type Numbering,
} from "./encode.ts";
import { FRAME, type FrameType, headerFrame, sealFrame } from "./frames.ts";
import { LEASE_RENEWAL_MS } from "./owner.ts";
import { Shipper } from "./shipper.ts";
import { Spool } from "./spool.ts";

const IDLE_HEARTBEAT_INTERVAL_MS = 10 * HEARTBEAT_INTERVAL_MS;
const SHUTDOWN_TIMEOUT_MS = 3_000;
const CALL_FRAME_BYTES = 2048;
const MAX_SPARE_WRITERS = 64;

export interface JournalOptions {
  destination: Destination;
  resource: Attributes;
  maxBytes: number;
}

interface BegunCall {
  /** Holds the call's `begun` frame, until its last row is written over the end of it. */
  writer: ProtoWriter;
  /** How much of the frame the call's later rows share. */
  startBytes: number;
  onDisk: boolean;
}

/** One producer: numbers its records and appends them to its spool. */
export class Journal implements RecordStore {
  readonly producer = randomHex(12);
  readonly #writer = new ProtoWriter();
  readonly #begun = new Map<number, BegunCall>();
  readonly #spareWriters: ProtoWriter[] = [];
  readonly #spool: Spool;
  readonly #shipper: Shipper;
  #lastSeq = 0;
  #lastCall = 0;
  #signedOff = false;
  #gap: { firstSeq: number; lastSeq: number; count: number } | undefined;
  #gapNotedAtMs = Number.NEGATIVE_INFINITY;
  #upkeep: NodeJS.Timeout | undefined;
  #quiet = { atSeq: 0, sinceMs: 0 };

  constructor({ destination, resource: described, maxBytes }: JournalOptions) {
    const resource = { ...described, [FIELDS.producer.resourceAttribute]: this.producer };
    const opening = (): Buffer =>
      Buffer.concat([
        headerFrame(resource, this.#lastSeq),
        ...Array.from(this.#begun.values(), ({ writer }) => writer.buffer.subarray(0, writer.length)),
      ]);
    this.#spool = new Spool({ destination, producer: this.producer, maxBytes, opening });
    this.#shipper = new Shipper(destination, this.#spool, resource);
  }

  get hasSignedOff(): boolean {
    return this.#signedOff;
  }

  nextCallNumber(): number {
    return ++this.#lastCall;
  }

  begin(record: CallRecord): boolean {
    const begun = this.#begun.get(record.call) ?? this.#open(record);
    const { writer } = begun;
    writer.length = begun.startBytes;
    encodeCallEnd(writer, record, "interrupted", interruptedNumbering(record.call));
    sealFrame(writer, FRAME.begun, 0, record.call);
    this.#begun.set(record.call, begun);
    const onDisk = this.#spool.appendToDisk(writer.buffer, writer.length, begun.onDisk);
    begun.onDisk ||= onDisk;
    this.#resume();
    return onDisk;
  }

  call(record: CallRecord): void {
    const ends = record.outcome !== "running";
    const begun = ends ? this.#begun.get(record.call) : undefined;
    const writer = begun?.writer ?? this.#writer;
    if (begun) writer.length = begun.startBytes;
    else encodeCallStart(writer, record);
    encodeCallEnd(writer, record, record.outcome, this.#nextNumber());
    this.#append(writer, FRAME.span, ends ? record.call : 0, begun?.onDisk === true);
    if (!begun) return;
    this.#begun.delete(record.call);
    if (this.#spareWriters.length < MAX_SPARE_WRITERS) this.#spareWriters.push(writer);
  }

  span(record: SpanRecord): void {
    encodeSpanStart(this.#writer, record);
    encodeSpanEnd(this.#writer, record, record.outcome, this.#nextNumber());
    this.#append(this.#writer, FRAME.span, 0, false);
  }

  note(note: Note): void {
    this.#note(note, FRAME.log, false);
  }

  flush(timeoutMs: number): Promise<boolean> {
    this.#noteGap();
    return this.#shipper.flush(timeoutMs);
  }

  /** Says that the records up to this one are all there are. Recording may still resume. */
  signOff(details?: Attributes): void {
    if (this.#signedOff) return;
    this.#noteGap();
    this.#note(
      { name: EVENT.processExit, severity: SEVERITY.info, message: "Recording ended.", details },
      FRAME.exit,
      true,
    );
    this.#signedOff = true;
  }

  async shutdown(timeoutMs = SHUTDOWN_TIMEOUT_MS): Promise<void> {
    if (!this.#upkeep) return;
    if (this.#begun.size === 0) this.signOff();
    await this.flush(timeoutMs);
    this.#shipper.stop();
    if (!this.#signedOff) return;
    clearInterval(this.#upkeep);
    this.#upkeep = undefined;
    this.#spool.release();
  }

  #nextNumber(): Numbering {
    return { seq: this.#lastSeq + 1, recovered: false };
  }

  #open(record: CallRecord): BegunCall {
    const writer = this.#spareWriters.pop() ?? new ProtoWriter(CALL_FRAME_BYTES);
    encodeCallStart(writer, record);
    return { writer, startBytes: writer.length, onDisk: false };
  }

  #note(note: Note, type: FrameType, essential: boolean): void {
    encodeNote(this.#writer, note, this.#nextNumber());
    this.#append(this.#writer, type, 0, essential);
  }

  /** A dropped record keeps its number, so the collector sees the gap even if word of it is lost. */
  #append(writer: ProtoWriter, type: FrameType, endsCall: number, essential: boolean): void {
    const seq = this.#lastSeq + 1;
    sealFrame(writer, type, seq, endsCall);
    const kept = this.#spool.append(writer.buffer, writer.length, essential);
    this.#lastSeq = seq;
    this.#resume();
    this.#shipper.shipSoon();
    if (kept) return;
    this.#gap = { firstSeq: this.#gap?.firstSeq ?? seq, lastSeq: seq, count: (this.#gap?.count ?? 0) + 1 };
  }

  #noteGap(): void {
    const gap = this.#gap;
    if (!gap) return;
    this.#gap = undefined;
    this.#gapNotedAtMs = monotonicMs();
    const details = {
      "tooltrail.gap.first_seq": gap.firstSeq,
      "tooltrail.gap.last_seq": gap.lastSeq,
      "tooltrail.gap.count": gap.count,
    };
    const message = `The journal was full. Records lost: ${gap.count}.`;
    this.#note({ name: EVENT.gap, severity: SEVERITY.error, message, details }, FRAME.log, true);
    // If even that found no room, it is part of the same gap.
    if (this.#gap) this.#gap = { firstSeq: gap.firstSeq, lastSeq: this.#lastSeq, count: gap.count + 1 };
  }

  #resume(): void {
    this.#signedOff = false;
    this.#upkeep ??= outsideAnyTrace(() =>
      setInterval(() => safely(() => this.#keepUp()), LEASE_RENEWAL_MS).unref(),
    );
  }

  #keepUp(): void {
    const nowMs = monotonicMs();
    const shipped = this.#spool.isShipped;
    this.#spool.renewLease();
    if (shipped || nowMs - this.#gapNotedAtMs >= HEARTBEAT_INTERVAL_MS) this.#noteGap();

    if (this.#quiet.atSeq !== this.#lastSeq)
      this.#quiet = { atSeq: this.#lastSeq, sinceMs: nowMs - LEASE_RENEWAL_MS };
    const intervalMs = this.#begun.size > 0 ? HEARTBEAT_INTERVAL_MS : IDLE_HEARTBEAT_INTERVAL_MS;
    // Any other record says as much, and heartbeats must not pile up while the collector is away.
    if (shipped && nowMs - this.#quiet.sinceMs >= intervalMs) {
      const details = { "tooltrail.last_seq": this.#lastSeq + 1, "tooltrail.running": this.#begun.size };
      this.note({ name: EVENT.heartbeat, severity: SEVERITY.debug, message: "", details });
    }
    this.#shipper.shipSoon();
  }
}
