import type { LedgerState } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { save } from "../export/save.ts";
import { useSignedIn } from "../shell/session.ts";
import { formatCount } from "../text/format.ts";
import { CodeBlock } from "../ui/code.tsx";
import { Action } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Figures, Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { CellTime } from "../ui/time.tsx";

const PATH = "audit/ledger";
const REFRESH_MS = 5000;
export const KEY_FILE = "public-key.txt";

type Shard = LedgerState["shards"][number];

export function DownloadKey(): ReactNode {
  const key = useAnswer<LedgerState>(PATH).data?.publicKey;
  return (
    <button type="button" className="control" disabled={!key} onClick={() => save(KEY_FILE, `${key}\n`)}>
      <Icon name="download" /> Download the public key
    </button>
  );
}

export function LedgerPanels(): ReactNode {
  const query = useAnswer<LedgerState>(PATH, () => REFRESH_MS);
  return (
    <>
      <Panel
        title="Ledger"
        about="Every record of every workspace is a leaf of a hash tree, whose root is signed in a checkpoint. Keep a checkpoint where this collector cannot reach it: any later change to the records that it covers can then be detected."
      >
        <Loaded query={query} what="the ledger">
          {({ shards }) => <Shards shards={shards} />}
        </Loaded>
      </Panel>
      {query.data && <SigningKey state={query.data} />}
    </>
  );
}

function Shards({ shards }: { shards: Shard[] }): ReactNode {
  const records = shards.reduce((sum, shard) => sum + shard.records, 0);
  const signed = shards.reduce((sum, shard) => sum + (shard.checkpoint?.size ?? 0), 0);
  return (
    <>
      {shards.map(
        ({ shard, problem }) =>
          problem && (
            <Notice key={shard} tone="bad" role="alert">
              <b>Shard {shard} is not being signed.</b> <Recorded text={problem} />
            </Notice>
          ),
      )}
      <Figures
        figures={{
          "Records ever stored": formatCount(records),
          Signed: formatCount(signed),
          "Not signed yet": formatCount(Math.max(0, records - signed)),
        }}
      />
      <Table
        label="Shards"
        rows={shards}
        keyOf={({ shard }) => shard}
        empty="No record has been stored yet."
        columns={[
          { heading: "Shard", widthPx: 60, cell: ({ shard }) => shard },
          { heading: "Records", kind: "number", widthPx: 104, cell: (shard) => formatCount(shard.records) },
          {
            heading: "Signed",
            kind: "number",
            widthPx: 104,
            cell: ({ checkpoint }) => formatCount(checkpoint?.size ?? 0),
          },
          {
            heading: "Last checkpoint",
            kind: "time",
            widthPx: 180,
            cell: ({ checkpoint }) => (checkpoint ? <CellTime iso={checkpoint.signedAt} /> : "None yet"),
          },
          {
            heading: "Root hash",
            cell: ({ checkpoint }) => checkpoint && <Name text={checkpoint.root} className="mono" />,
          },
          {
            heading: "Download",
            kind: "actions",
            widthPx: 132,
            cell: ({ shard, checkpoint }) =>
              checkpoint && (
                <button
                  type="button"
                  className="control"
                  aria-label={`Download the checkpoint of shard ${shard}`}
                  onClick={() => save(`checkpoint-${shard}-${checkpoint.size}.note`, checkpoint.note)}
                >
                  <Icon name="download" /> Checkpoint
                </button>
              ),
          },
        ]}
      />
    </>
  );
}

function SigningKey({ state: { publicKey, handovers } }: { state: LedgerState }): ReactNode {
  const { administersAll } = useSignedIn();
  return (
    <Panel
      title="Signing key"
      about="The public key verifies checkpoints and bundles. Give it to your auditors ahead of time: a key that arrives with the evidence proves nothing about who signed it."
      actions={
        <>
          {administersAll && publicKey && (
            <Action
              label="Rotate"
              title="Rotate the signing key?"
              confirm="Rotate the key"
              destructive
              onSubmit={() => post("audit/key-rotations", {})}
            >
              <p>
                A new key signs from now on, for all workspaces. Both keys sign the handover, so an auditor
                who holds the old public key can still verify everything.
              </p>
              <p className="muted">
                If the old key may have been stolen, give auditors the new one: with it, nothing that only the
                old key signed counts.
              </p>
            </Action>
          )}
          <DownloadKey />
        </>
      }
    >
      {publicKey ? (
        <CodeBlock text={publicKey} what="the public key" />
      ) : (
        <Notice tone="warn">There is no key until a writer has run.</Notice>
      )}
      {handovers.length > 0 && (
        <Table
          label="Rotations"
          rows={handovers.toReversed()}
          keyOf={({ to }) => to}
          columns={[
            { heading: "Rotated", kind: "time", widthPx: 150, cell: ({ at }) => <CellTime iso={at} /> },
            { heading: "Old key", cell: ({ from }) => <Name text={from} className="mono" /> },
            { heading: "New key", cell: ({ to }) => <Name text={to} className="mono" /> },
          ]}
        />
      )}
    </Panel>
  );
}
