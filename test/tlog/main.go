// Checks Tooltrail's checkpoints and proofs with the code of Go's checksum database.
// Reads a JSON document of claims, and prints whether each of them holds.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type claim struct {
	Kind       string
	Key        string
	Checkpoint string
	Older      string
	Index      int64
	Entries    [][]byte
	Proof      []tlog.Hash
}

func open(text, key string) (*note.Note, error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return nil, err
	}
	return note.Open([]byte(text), note.VerifierList(verifier))
}

func openTree(text, key string) (tree tlog.Tree, err error) {
	signed, err := open(text, key)
	if err != nil {
		return tree, err
	}
	lines := strings.Split(signed.Text, "\n")
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func rootOf(entries [][]byte) (tlog.Hash, error) {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	for n, entry := range entries {
		hashes, err := tlog.StoredHashes(int64(n), entry, reader)
		if err != nil {
			return tlog.Hash{}, err
		}
		stored = append(stored, hashes...)
	}
	return tlog.TreeHash(int64(len(entries)), reader)
}

func holds(c claim) bool {
	if c.Kind == "note" {
		_, err := open(c.Checkpoint, c.Key)
		return err == nil
	}
	tree, err := openTree(c.Checkpoint, c.Key)
	if err != nil {
		return false
	}
	switch c.Kind {
	case "root":
		root, err := rootOf(c.Entries)
		return err == nil && tree.N == int64(len(c.Entries)) && root == tree.Hash
	case "inclusion":
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Index, tlog.RecordHash(c.Entries[0])) == nil
	case "consistency":
		older, err := openTree(c.Older, c.Key)
		return err == nil && tlog.CheckTree(c.Proof, tree.N, tree.Hash, older.N, older.Hash) == nil
	}
	log.Fatalf("unknown kind of claim: %q", c.Kind)
	return false
}

func main() {
	var claims []claim
	if err := json.NewDecoder(os.Stdin).Decode(&claims); err != nil {
		log.Fatal(err)
	}
	results := make([]bool, len(claims))
	for n, c := range claims {
		results[n] = holds(c)
	}
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}
