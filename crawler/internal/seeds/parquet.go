package seeds

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/crawl/storage/table"
)

func (r *reader) readParquet(file *os.File) error {
	var in *parquet.GenericReader[any]
	err := guardParquet(func() error {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err == nil {
			in = parquet.NewGenericReader[any](opened)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer in.Close()

	rows := rowReader{reader: r}
	buffer := make([]parquet.Row, 256)
	for number := 1; ; {
		var read []table.Columns
		readErr := guardParquet(func() error {
			n, readErr := in.ReadRows(buffer)
			for _, values := range buffer[:n] {
				columns, err := parquetRow(in.Schema(), values)
				if err != nil {
					return err
				}
				read = append(read, columns)
			}
			return readErr
		})
		for _, columns := range read {
			if err := rows.add(tableRow{line: number, cells: columns}); err != nil {
				return err
			}
			number++
		}
		if errors.Is(readErr, io.EOF) {
			return rows.finish(nil)
		} else if readErr != nil {
			return rows.finish(readErr)
		}
	}
}

// guardParquet explains the errors of the Parquet library. It also catches its
// panics, which are how it reports some kinds of damage.
func guardParquet(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a truncated file.
			err = errors.New("the Parquet file is damaged or incomplete: " + err.Error())
		}
	}()
	return read()
}

func parquetRow(schema *parquet.Schema, values parquet.Row) (table.Columns, error) {
	fields := schema.Fields()
	row := make(table.Columns, len(fields))
	var nested map[string]any // The library assembles lists and structs only this way.
	for i, field := range fields {
		if field.Leaf() && !field.Repeated() {
			leaf, _ := schema.Lookup(field.Name())
			at := leaf.ColumnIndex // Repeated values in earlier columns push it further.
			at += slices.IndexFunc(values[at:], func(v parquet.Value) bool { return v.Column() == leaf.ColumnIndex })
			row[i] = table.Column{Name: field.Name(), Null: values[at].IsNull()}
			row[i].Kind, row[i].Text = parquetCell(field.Type(), values[at])
			if row[i].Null {
				row[i].Text = ""
			}
			continue
		}
		if nested == nil {
			nested = map[string]any{}
			if err := schema.Reconstruct(&nested, values); err != nil {
				return nil, err
			}
		}
		row[i] = table.Column{Name: field.Name(), Kind: table.JSON, Null: nested[field.Name()] == nil}
		if text, err := json.Marshal(nested[field.Name()]); err != nil { // It holds a NaN.
			row[i].Kind, row[i].Text = table.String, fmt.Sprint(nested[field.Name()])
		} else if !row[i].Null {
			row[i].Text = string(text)
		}
	}
	return row, nil
}

func parquetCell(t parquet.Type, v parquet.Value) (table.Kind, string) {
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.NullType:
		return table.Unknown, ""
	case *format.StringType, *format.EnumType, *format.JsonType:
		return table.String, string(v.ByteArray())
	case *format.UUIDType:
		id, _ := uuid.FromBytes(v.ByteArray()) // Only a null has another length.
		return table.String, id.String()
	case *format.DateType:
		return table.Date, time.Unix(int64(v.Int32())*24*60*60, 0).UTC().Format(time.DateOnly)
	case *format.TimestampType:
		unit := logical.Unit.Value.Duration()
		perSecond := int64(time.Second / unit)
		return timestamp(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit)))
	case *format.DecimalType:
		return table.Float64, decimal(v, int(logical.Scale))
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return table.Uint64, strconv.FormatUint(v.Uint64(), 10)
		} else if !logical.IsSigned {
			return table.Int64, strconv.FormatUint(uint64(v.Uint32()), 10)
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return table.Bool, strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		return table.Int32, strconv.Itoa(int(v.Int32()))
	case parquet.Int64:
		return table.Int64, strconv.FormatInt(v.Int64(), 10)
	case parquet.Float:
		return table.Float32, float(float64(v.Float()), 32)
	case parquet.Double:
		return table.Float64, float(v.Double(), 64)
	case parquet.Int96: // Spark's timestamps: nanoseconds into a Julian day.
		const unixEpochDay = 2440588
		n := v.Int96()
		return timestamp(time.Unix((int64(n[2])-unixEpochDay)*24*60*60, int64(n[1])<<32|int64(n[0])))
	}
	if text := string(v.ByteArray()); hasScheme(text) && utf8.ValidString(text) {
		return table.String, text // Hive and Impala do not mark their strings.
	}
	return table.Bytes, base64.StdEncoding.EncodeToString(v.ByteArray())
}

func timestamp(t time.Time) (table.Kind, string) {
	t = t.UTC()
	if t.Year() < 0 || t.Year() > 9999 {
		return table.String, t.Format(time.RFC3339Nano)
	}
	return table.Timestamp, t.Format(time.RFC3339Nano)
}

// float keeps the point on a whole number, by which Python tells floats from ints.
func float(f float64, bits int) string {
	text := strconv.FormatFloat(f, 'g', -1, bits)
	if _, err := strconv.Atoi(text); err == nil {
		return text + ".0"
	}
	return text
}

func decimal(v parquet.Value, scale int) string {
	unscaled := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default: // big-endian two's complement
		digits := v.ByteArray()
		unscaled.SetBytes(digits)
		if len(digits) > 0 && digits[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)
}
